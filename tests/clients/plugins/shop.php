<?php

// A plugin with a post type, a taxonomy, actions, a route and a screen.

add_action('init', function () {
    register_post_type('product', ['public' => true, 'has_archive' => true]);
    register_taxonomy('origin', 'product', ['public' => true]);
    if (isset($_GET['banned'])) {
        wp_die('Banned.', 403);
    }
});

add_action('template_redirect', function () {
    if (isset($_GET['checkout']) && function_exists('Sonde\set_endpoint')) {
        Sonde\set_endpoint('checkout');
    }
});

add_action('wp_ajax_nopriv_shop_count', fn () => wp_send_json(3));
add_action('wp_ajax_nopriv_shop_pack', fn () => usleep(150000));
add_action('admin_post_nopriv_shop_order', fn () => print('Ordered.'));
add_action('admin_menu', fn () => add_menu_page('Shop', 'Shop', 'read', 'shop', fn () => print('The shop.')));

add_action('rest_api_init', fn () => register_rest_route('shop/v1', '/carts/(?P<token>([a-z(]|\))+)', [
    'permission_callback' => '__return_true',
    'callback' => fn () => rest_do_request('/wp/v2/posts/10'),
]));

/** Turns readable addresses on, and adds a product. */
function shop_stock(): void
{
    global $wp_rewrite;
    if (!get_option('permalink_structure')) {
        update_option('blog_public', 1);
        $wp_rewrite->set_permalink_structure('/%postname%/');
        $id = wp_insert_post(['post_type' => 'product', 'post_title' => 'Tea', 'post_status' => 'publish']);
        wp_set_object_terms($id, 'India', 'origin');
        // The next request makes the rules, with every type registered for such addresses.
        delete_option('rewrite_rules');
    }
}
