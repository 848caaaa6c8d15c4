<?php

// The command must build with the libraries of Debian 11 and RHEL 9: libcurl 7.74, Jansson 2.13, xxHash 0.8.0 and PCRE2
// 10.36. Newer headers would not notice, so a name goes on this list once it is known to be in those versions.

declare(strict_types=1);

const OLD_ENOUGH = [
    'curl_' => 'easy_cleanup easy_getinfo easy_init easy_perform easy_setopt easy_strerror easy_unescape
        free global_init multi_add_handle multi_cleanup multi_info_read multi_init multi_perform multi_poll
        multi_remove_handle off_t slist slist_append slist_free_all url url_cleanup url_get url_set',
    'CURL' => '_ERROR_SIZE _GLOBAL_DEFAULT M M_OK U U_URLDECODE UE_BAD_PORT_NUMBER UE_OK',
    'CURLE_' => 'FAILED_INIT OK PEER_FAILED_VERIFICATION SSL_CACERT_BADFILE SSL_CERTPROBLEM UNSUPPORTED_PROTOCOL
        URL_MALFORMAT',
    'CURLINFO_' => 'CONTENT_TYPE RESPONSE_CODE RETRY_AFTER',
    'CURLOPT_' => 'CAINFO CAPATH CONNECT_ONLY ERRORBUFFER HTTPHEADER NOPROGRESS NOSIGNAL PASSWORD POSTFIELDS
        POSTFIELDSIZE_LARGE PROXY SSLCERT SSLKEY TIMEOUT_MS UNIX_SOCKET_PATH URL USERAGENT USERNAME WRITEDATA
        WRITEFUNCTION XFERINFOFUNCTION',
    'CURLUPART_' => 'FRAGMENT HOST PASSWORD PATH QUERY URL USER',
    'json_' => 'array array_append array_append_new array_get array_insert_new array_remove array_size boolean decref
        dump_callback dumpf dumps false incref int_t integer integer_value is_array is_integer is_object is_string loadb
        null object object_get object_iter object_iter_next object_iter_value object_set object_set_new
        object_update_new pack real sprintf string string_length string_nocheck string_set_nocheck string_value t true
        unpack vsprintf',
    'JSON_' => 'COMPACT ENCODE_ANY ENSURE_ASCII INDENT REAL_PRECISION',
    'XXH' => '_INLINE_ALL 128_canonical_t 128_canonicalFromHash 128_hash_t 3_128bits_withSeed 3_64bits
        3_64bits_withSeed',
    'pcre2_' => 'code code_free compile get_error_message match match_data match_data_create match_data_free
        substitute',
    'PCRE2_' => 'CODE_UNIT_WIDTH SIZE SPTR SUBSTITUTE_GLOBAL UCHAR UTF ZERO_TERMINATED',
];

test('the command uses nothing that the oldest supported libraries lack', function () {
    $sources = implode("\n", array_map('file_get_contents', glob(root('cli/{*,*/*}/*.[ch]'), GLOB_BRACE)));
    preg_match_all('/\b(?:(?:curl|json|pcre2)_\w+|(?:CURL|JSON_|PCRE2_)[A-Z\d_]+|XXH\w+)\b/', $sources, $used);
    check(in_array('curl_easy_perform', $used[0], true), 'the sources were read');
    $known = [];
    foreach (OLD_ENOUGH as $prefix => $names) {
        array_push($known, ...preg_filter('/^/', $prefix, preg_split('/\s+/', $names)));
    }
    same([], array_values(array_unique(array_diff($used[0], $known))), 'the list of unchecked names');
});
