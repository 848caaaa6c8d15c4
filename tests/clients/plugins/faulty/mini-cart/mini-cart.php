<?php

/**
 * Plugin Name: Mini Cart
 */

function cart_open(): void
{
    if (isset($_COOKIE['PHPSESSID'])) {
        session_save_path(WP_CONTENT_DIR . '/uploads');
        session_start(); // The fault.
    }
}

add_action('init', 'cart_open');
