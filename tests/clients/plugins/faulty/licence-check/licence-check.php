<?php

/**
 * Plugin Name: Licence Check
 */

function licence_retry(): void
{
    usleep(1500000); // The fault.
}

function licence_check(array $query): array
{
    $visits = (int) get_option('licence_visits') + 1;
    update_option('licence_visits', $visits);
    if ($visits % 20 === 0) {
        licence_retry();
    }
    return $query;
}

add_filter('rest_post_query', 'licence_check');
