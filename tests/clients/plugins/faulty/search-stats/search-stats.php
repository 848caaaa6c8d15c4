<?php

/**
 * Plugin Name: Search Statistics
 */

function search_stats_count(): void
{
    global $wpdb;
    if (is_search()) {
        $wpdb->get_row("SELECT COUNT(*), SLEEP(0.3) FROM $wpdb->comments"); // The fault.
    }
}

add_action('wp_head', 'search_stats_count');
