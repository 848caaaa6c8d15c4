<?php

/**
 * Plugin Name: Redirects
 */

function redirects_match(int $rule): string
{
    throw new OutOfBoundsException("Rule $rule does not match."); // The fault.
}

function redirects_find(): void
{
    for ($rule = 0; is_404() && $rule < 5000; $rule++) {
        try {
            wp_redirect(redirects_match($rule));
        } catch (OutOfBoundsException) {
            continue;
        }
    }
}

add_action('template_redirect', 'redirects_find');
