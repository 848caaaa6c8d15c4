<?php

/**
 * Plugin Name: Related Posts
 */

function related_views(): void
{
    global $wpdb;
    for ($id = 0; is_single() && $id < 1000; $id++) {
        $wpdb->get_var($wpdb->prepare("SELECT meta_value FROM $wpdb->postmeta WHERE post_id = %d", $id)); // The fault.
    }
}

add_action('wp_footer', 'related_views');
