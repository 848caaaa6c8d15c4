<?php

/**
 * Plugin Name: Full Feed
 */

function feed_collect(): void
{
    for ($items = []; count($items) < 100000;) {
        $items[] = str_repeat('An item. ', 10000); // The fault.
    }
}

add_action('rss2_head', 'feed_collect');
