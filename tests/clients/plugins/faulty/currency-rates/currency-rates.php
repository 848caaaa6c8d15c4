<?php

/**
 * Plugin Name: Currency Rates
 */

function rates_fetch(): void
{
    if (is_tag()) {
        wp_remote_get('http://' . getenv('RATES_HOST') . '/slow/rates?s=0.7'); // The fault.
    }
}

add_action('template_redirect', 'rates_fetch');
