<?php

/**
 * Plugin Name: Weather
 */

function weather_fetch(): void
{
    if (is_front_page()) {
        file_get_contents('http://' . getenv('WEATHER_HOST') . '/slow/forecast?s=0.5'); // The fault.
    }
}

add_action('wp_footer', 'weather_fetch');
