#include "runtime/endpoint.h"
#include "unit.h"

#include <stdio.h>

#define TOKEN "k3J9xQ2mVb7LpZ0wT4nE"

typedef struct {
	const char *given, *expected;
} example;

static void assert_endpoint(const sonde_endpoint *endpoint, const char *expected)
{
	char text[sizeof(endpoint->bytes) + 1];

	snprintf(text, sizeof(text), "%.*s", (int) endpoint->length, endpoint->bytes);
	assert_string_equal(text, expected);
}

static void assert_urls(const example *examples)
{
	sonde_endpoint endpoint;
	char expected[sizeof(endpoint.bytes) + 1];

	for (; examples->given; examples++) {
		sonde_endpoint_from_url(&endpoint, "GET", examples->given, "action,route");
		snprintf(expected, sizeof(expected), "GET %s", examples->expected);
		assert_endpoint(&endpoint, expected);
	}
}

static void encoding_hides_nothing(void **state)
{
	assert_urls((const example[]){
		{"/u/ann%2540example.test/posts", "/u/{id}/posts"},
		{"/u/ann%252540example%252Etest", "/u/{id}"},
		{"/u/@ann@example.test", "/u/{id}"},
		{"/u/%31%32%33", "/u/{id}"},
		{"/call/%2B4915112345678", "/call/%2B{id}"},
		{"/cart%3Bjsessionid%3Dsecret", "/cart%3Bjsessionid%3D{id}"},
		{"/login%253Fpassword%253Dsecret%2Fmore", "/login%253Fpassword%253D{id}"},
		{"/go/ftp%3A%2F%2Fann%3Asec%2Fret%40host/x", "/go/{id}/x"},
		{"/files/docs%252F42", "/files/docs/{id}"},
		{"/100%/%zz/%4", "/100%/%zz/%4"},
		{0},
	});
}

static void tokens_and_values_are_folded(void **state)
{
	assert_urls((const example[]){
		{"/verify/eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.", "/verify/{hash}"},
		{"/verify/YW5uQGV4YW1wbGUudGVzdA==/done", "/verify/{hash}/done"},
		{"/api/Xk3/9fQ2mVb7Lp+0wT4n/A==", "/api/{hash}"},
		{"/reset/token=secret/done", "/reset/token={id}/done"},
		{"/cart;jsessionid=secret/more", "/cart"},
		{"/cart#secret", "/cart"},
		{"/assets/index-3f9a1c2e.js", "/assets/index-{hash}.js"},
		{"/feed/" TOKEN ".ics", "/feed/{hash}.ics"},
		{0},
	});
}

static void credentials_are_left_out(void **state)
{
	assert_urls((const example[]){
		{"http://ann:se@cret@host/a?action=edit", "/a?action=edit"},
		{"HTTP://ann:se/cret@host/a", "/a"},
		{"https://ann:se?cret@host/a", "/a"},
		{"ftp://ann:se#cret@host", "/"},
		{"http://ann:12/secret@host/a", "/{hidden}/a"},
		{"http://ann:se@c?ret@host/a", "/{hidden}"},
		{"http://host/u/ann@example.test?mail=a@b", "/u/{id}"},
		{"/proxy/https://ann:se/cret@host/a?secret", "/proxy/https://host/a"},
		{"ann:secret@host:443", "{id}"},
		{0},
	});
}

static void values_of_keys_are_folded_like_paths(void **state)
{
	assert_urls((const example[]){
		{"/?action=" TOKEN, "/?action={hash}"},
		{"/?action=ann%2540example.test", "/?action={id}"},
		{"/?action=edit;password=secret", "/?action=edit"},
		{"/?route=/a?token=secret", "/?route=/a"},
		{"/?route=%2Fwp%2Fv2%2Fkeys%2F" TOKEN "%2F7", "/?route=/wp/v2/keys/{hash}/{id}"},
		{"/?route=%2Fa%3Ftoken%3Dsec%2Fret", "/?route=/a%3Ftoken%3D{id}"},
		{"/?route=%2Fgo%2Fftp%3A%2F%2Fann%3Asec%2Fret%40host", "/?route=/go/{id}"},
		{0},
	});
}

static void a_method_is_a_word(void **state)
{
	static const example examples[] = {{"PROPFIND", "PROPFIND /"}, {"BASELINE-CONTROL", "BASELINE-CONTROL /"},
		{TOKEN, "{hidden} /"}, {"XQZJWVKPQZXMWJQK", "{hidden} /"}, {"ann:secret", "{hidden} /"}};
	sonde_endpoint endpoint;

	for (size_t i = 0; i < SONDE_COUNT(examples); i++) {
		sonde_endpoint_from_url(&endpoint, examples[i].given, "/", "");
		assert_endpoint(&endpoint, examples[i].expected);
	}
}

static void a_command_keeps_only_its_script_and_subcommand(void **state)
{
	static const struct {
		char *arguments[2];
		const char *expected;
	} examples[] = {
		{{"bin/console", "doctrine:migrations:migrate"}, "console doctrine:migrations:migrate"},
		{{"/srv/" TOKEN ".php", "run"}, TOKEN ".php run"},
		{{"tool", "xqzjwvkpqzxmwjqkfh"}, "tool"},
		{{"tool", "user:xqzjwvkpqzxmwjqkfh"}, "tool"},
		{{"tool", "ann@example.test"}, "tool"},
		{{"tool", "https://host/secret"}, "tool"},
		{{"Standard input code", "secret"}, "php"},
		{{"ftp://ann:secret@host/job.php?sig=sec/ret", "run"}, "job.php run"},
	};
	sonde_endpoint endpoint;

	for (size_t i = 0; i < SONDE_COUNT(examples); i++) {
		sonde_endpoint_from_command(&endpoint, 2, examples[i].arguments);
		assert_endpoint(&endpoint, examples[i].expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(encoding_hides_nothing),
		cmocka_unit_test(tokens_and_values_are_folded),
		cmocka_unit_test(credentials_are_left_out),
		cmocka_unit_test(values_of_keys_are_folded_like_paths),
		cmocka_unit_test(a_method_is_a_word),
		cmocka_unit_test(a_command_keeps_only_its_script_and_subcommand),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
