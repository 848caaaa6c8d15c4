<?php

/**
 * Plugin Name: Sonde
 * Description: Names the profiler's endpoints by kind of page. Does nothing without the Sonde extension.
 * License: MIT
 */

// A name is made only of what the site's code spells or registers, so no visitor can add one. A request is named as
// early as possible, since it may die, and again as more becomes known. The syntax is PHP 7's, for sites without Sonde.

declare(strict_types=1);

namespace Sonde\WordPress;

use WP;
use WP_REST_Request;
use WP_REST_Response;

use function Sonde\set_endpoint;

/** In the order in which WordPress chooses a template. */
const PAGE_KINDS = [
    'is_robots' => 'robots',
    'is_favicon' => 'favicon',
    'is_feed' => 'feed',
    'is_trackback' => 'trackback',
    'is_embed' => 'embed',
    'is_404' => '404',
    'is_search' => 'search',
    'is_front_page' => 'front page',
    'is_home' => 'home',
    'is_post_type_archive' => 'archive',
    'is_tax' => 'taxonomy',
    'is_attachment' => 'attachment',
    'is_page' => 'page',
    'is_singular' => 'single',
    'is_category' => 'category',
    'is_tag' => 'tag',
    'is_author' => 'author',
    'is_date' => 'date',
];

const SCRIPTS = [
    'wp-comments-post.php' => 'comment',
    'wp-cron.php' => 'cron',
    'wp-trackback.php' => 'trackback',
    'xmlrpc.php' => 'xmlrpc',
];

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];

/** A named group of a regular expression, with the escapes, classes and groups in it. */
const NAMED_GROUP = '/\(\?P?<(\w+)>((?:\\\\.|\[(?:\\\\.|[^]])*+]|[^()]|\((?2)\))*+)\)/';

function start(): void
{
    // The file that runs. WordPress's own $pagenow comes from the URL.
    $script = \basename($_SERVER['SCRIPT_FILENAME'] ?? '');
    if (wp_using_themes()) {
        set_endpoint('[before routing]');
        add_action('parse_request', __NAMESPACE__ . '\route', \PHP_INT_MIN);
    } elseif ($script === 'admin-ajax.php') {
        await_action('ajax', 'wp_ajax_');
    } elseif ($script === 'admin-post.php') {
        await_action('admin-post', 'admin_post_');
    } elseif (is_admin()) {
        await_screen((is_network_admin() ? 'network/' : '') . $script);
    } elseif ($script === 'wp-login.php') {
        name_form('login');
    } else {
        set_endpoint(SCRIPTS[$script] ?? $script);
    }
}

/** Taking a form in is other work than showing it. */
function name_form(string $name): void
{
    set_endpoint((($_SERVER['REQUEST_METHOD'] ?? '') === 'POST' ? 'POST ' : '') . $name);
}

/** @param WP|mixed $wp Any plugin may fire a hook with anything, so these callbacks accept it. */
function route($wp = null): void
{
    remove_action('parse_request', __FUNCTION__, \PHP_INT_MIN);
    $variables = $wp instanceof WP ? $wp->query_vars : [];
    if (!empty($variables['rest_route'])) {
        await_rest_route();
    } elseif (!empty($variables['sitemap']) || !empty($variables['sitemap-stylesheet'])) {
        set_endpoint('sitemap');
    } elseif (!empty($variables['feed'])) {
        // A feed that has not changed is answered before the hook `wp`.
        set_endpoint('feed');
    } else {
        add_action('wp', __NAMESPACE__ . '\name_page', \PHP_INT_MIN, 0);
    }
}

function name_page(): void
{
    remove_action('wp', __FUNCTION__, \PHP_INT_MIN);
    foreach (PAGE_KINDS as $is => $kind) {
        if (\function_exists($is) && $is()) {
            name_form(\rtrim("$kind " . type_shown($kind)));
            return;
        }
    }
    name_form('other page');
}

/** The post type or taxonomy, where the kind leaves it open. */
function type_shown(string $kind): string
{
    $shown = \in_array($kind, ['single', 'archive', 'taxonomy'], true) ? get_queried_object() : null;
    if ($shown instanceof \WP_Post) {
        return $shown->post_type === 'post' ? '' : (string) $shown->post_type;
    }
    if ($shown instanceof \WP_Term) {
        return (string) $shown->taxonomy;
    }
    return $shown instanceof \WP_Post_Type ? (string) $shown->name : '';
}

/** The first request is the visitor's. Batches, embedding and plugins make further ones inside it. */
function await_rest_route(): void
{
    set_endpoint('REST [no route]');
    $first = null;
    add_filter('rest_pre_dispatch', static function ($result = null, $server = null, $request = null) use (&$first) {
        $first = $first ?? $request;
        return $result;
    }, \PHP_INT_MIN, 3);
    add_filter('rest_dispatch_request', static function ($result = null, $request = null, $route = null) use (&$first) {
        $request === $first && name_rest_route($request, $route);
        return $result;
    }, \PHP_INT_MIN, 3);
    // A request that is refused passes only here. One that was dispatched keeps the name that its callback gave it.
    add_filter('rest_post_dispatch', static function ($result = null, $server = null, $request = null) use (&$first) {
        if ($request === $first && $result instanceof WP_REST_Response) {
            name_rest_route($request, $result->get_matched_route());
        }
        return $result;
    }, \PHP_INT_MIN, 3);
}

/**
 * @param WP_REST_Request|mixed $request
 * @param string|mixed $route
 */
function name_rest_route($request, $route): void
{
    static $named = false;
    if (!$named && $request instanceof WP_REST_Request && \is_string($route) && $route !== '') {
        $named = true;
        $method = \in_array($request->get_method(), METHODS, true) ? $request->get_method() : 'OTHER';
        set_endpoint("REST $method " . \preg_replace(NAMED_GROUP, '{$1}', $route));
    }
}

function await_action(string $kind, string $prefix): void
{
    set_endpoint("$kind [no action]");
    $named = false;
    $name = static function () use ($kind, $prefix, &$named): void {
        $action = $_REQUEST['action'] ?? null;
        if (!$named && \is_string($action) && (has_action("$prefix$action") || has_action("{$prefix}nopriv_$action"))) {
            $named = true;
            set_endpoint("$kind $action");
        }
    };
    // WordPress registers its own actions after admin_init. A hook on the action itself would register it.
    add_action('admin_init', $name, \PHP_INT_MAX, 0);
    add_action('shutdown', $name, \PHP_INT_MIN, 0);
}

function await_screen(string $script): void
{
    name_form("admin $script");
    add_action('current_screen', static function () use ($script): void {
        // WordPress sets these only for a plugin's page and a post type that are registered.
        $page = $GLOBALS['page_hook'] ?? null;
        $type = $GLOBALS['typenow'] ?? null;
        if (\is_string($page) && has_action($page)) {
            name_form("admin $page");
        } elseif (\is_string($type) && $type !== 'post' && post_type_exists($type)) {
            name_form("admin $script $type");
        }
    }, \PHP_INT_MIN, 0);
}

// A command, as of WP-CLI, is better known by its own name.
if (\defined('ABSPATH') && \function_exists('Sonde\set_endpoint') && \PHP_SAPI !== 'cli') {
    start();
}
