#include "clients/address.h"
#include "recording/random.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

/* The URL lies in a block of its exact size, so that a sanitizer sees a read beyond it. */
static const char *shown(const char *url, size_t length)
{
	static char text[1024];
	sonde_address address;
	char *exact = memcpy(malloc(length + !length), url, length);

	sonde_address_read(&address, (sonde_text){exact, length});
	free(exact);
	assert_in_range(address.path_length, 0, sizeof(address.path));
	snprintf(text, sizeof(text), "%.*s:%u%.*s", address.host_length, address.host.bytes, address.port,
		address.path_length, address.path);
	if (address.is_foreign) {
		return "foreign";
	}
	return address.host_length ? text : "unknown";
}

static void a_url_keeps_its_host_port_and_folded_path(void **state)
{
	static const char *const examples[][2] = {
		{"https://localhost/v2/rates/978?key=secret", "localhost:443/v2/rates/{id}"},
		{"HTTP://LocalHost", "localhost:80/"},
		{"localhost:8080/a#secret", "localhost:8080/a"},
		{"http://localhost?to=ann@secret", "localhost:80/"},
		{"http://localhost:81/a;session=secret", "localhost:81/a"},
		{"http://localhost:81/users/ann@secret.test/", "localhost:81/users/{id}/"},
		{"http://localhost/k3J9xQ2mVb7LpZ0wT4nE/a", "localhost:80/{hash}/a"},
		{"https://a1b2c3d4e5f6.rest.example.test/a", "{hash}.rest.example.test:443/a"},
		{"https://hook-eo4k9x2mq7vb1zp8w.example.test", "{hash}.example.test:443/"},
		{"https://550e8400-e29b-41d4-abcd-446655440000.test", "{hash}.test:443/"},
		{"https://{hash}.example.test", "{hash}.example.test:443/"},
		{"http://ec2-203-0-113-42.elasticloadbalancing.test.", "ec2-203-0-113-42.elasticloadbalancing.test.:80/"},
		{"wss://[::1]/a", "[::1]:443/a"},
		{"http://[::1]:81", "[::1]:81/"},
		{"http://secret:secret@127.0.0.1:81/a", "127.0.0.1:81/a"},
		{"secret:se@cret@localhost", "localhost:80/"},
		{"http://secret:secret@localhost/a?key=secret", "localhost:80/a"},
		{"http://secret:secret/secret@localhost/a", "unknown"},
		{"http://localhost:65536/", "unknown"},
		{"http://a secret/", "unknown"},
		{"/a/secret", "unknown"},
		{"", "unknown"},
		{"file:///secret", "foreign"},
		{"ftp://localhost/secret", "foreign"},
		{"httpsecret://localhost", "foreign"},
	};

	for (size_t i = 0; i < SONDE_COUNT(examples); i++) {
		assert_string_equal(shown(examples[i][0], strlen(examples[i][0])), examples[i][1]);
	}
}

static void data_in_a_path_is_folded(void **state)
{
	static const char *const examples[][2] = {
		{"21BD1", "{id}"},
		{"ABCDE", "{id}"},
		{"bq3x9ab", "{id}"},
		{"ORD20931.pdf", "{id}.pdf"},
		{"item-17", "item-{id}"},
		{"203.0.113.42", "{id}"},
		{"ip_203.0.113.42.json", "{id}"},
		{"2001:db8::8a2e:370", "{id}"},
		{"-73.98,40.73.json", "{id}"},
		{"17%2C23", "{id}"},
		{"%2B15550100", "{id}"},
		{"10%20High%20Street.json", "{hidden}"},
		{"ann+lee", "{hidden}"},
		{"M%C3%BCller", "{hidden}"},
		{"Users('ann')", "{hidden}"},
		{"a%3Fsecret", "{hidden}"},
		{"q=a%20b", "q={id}"},
		{"v1beta1/v1.2/oauth2/sha256/i18n/ec2/faced/c++/api-v2/_search/$batch/jobs:run"},
	};

	for (size_t i = 0; i < SONDE_COUNT(examples); i++) {
		char url[128];
		const char *text = shown(url, snprintf(url, sizeof(url), "localhost/%s", examples[i][0]));
		assert_string_equal(strchr(text, '/') + 1, examples[i][examples[i][1] != NULL]);
	}
}

static char *add_secret(char *end, sonde_random *random, const char *signs)
{
	for (uint64_t left = 1 + sonde_random_next(random) % 4; left > 0; left--) {
		end = stpcpy(end, PICK(random, ((const char *[]){"secret", "secret", "4711"})));
		*end = signs[sonde_random_next(random) % strlen(signs)];
		end += left > 1;
	}
	return end;
}

/* Also where a password has signs that should have been escaped. In "a:1/b@c", the client itself calls "a:1". */
static void no_user_password_or_query_is_kept(void **state)
{
	sonde_random random = {14};
	int named = 0;

	for (int trial = 0; trial < 50000; trial++) {
		char url[256], *end = stpcpy(url, PICK(&random, ((const char *[]){"http://", "https://", ""})));
		if (trial % 2) {
			end = add_secret(stpcpy(end, "secret:s"), &random, trial % 4 == 1 ? ":@;=&%+" : ":@;=&%+/?#");
			*end++ = '@';
		}
		end = stpcpy(end, PICK(&random, ((const char *[]){"localhost", "127.0.0.1:81", "[::1]"})));
		end = stpcpy(end, PICK(&random, ((const char *[]){"", "/", "/v2/rates/4711"})));
		end = stpcpy(end, PICK(&random, ((const char *[]){"?", "?key=", "#"})));
		end = add_secret(end, &random, ":@;=&%+/?#");
		*end = '\0';

		const char *text = shown(url, end - url);
		named += strcmp(text, "unknown") != 0;
		if (strstr(text, "secret") || strstr(text, "4711")) {
			fail_msg("%s gives %s", url, text);
		}
	}
	assert_in_range(named, 35000, 50000);
}

static void a_cut_shows_no_password(void **state)
{
	static char url[8192];

	for (size_t length = 4080; length < 4110; length++) {
		memset(url, 's', sizeof(url));
		*stpcpy(url, "http://") = 's';
		*stpcpy(url + length, "@localhost/") = 's';
		assert_null(strstr(shown(url, sizeof(url)), "ss"));
	}
}

static void any_jumble_fits_its_buffers(void **state)
{
	static const char *const pieces[] = {
		"a", "a", "1", "/", "/", ":", "@", "[", "]", "?", "%", "%2F", "=", "://", "\xff"};
	sonde_random random = {15};

	for (int trial = 0; trial < 30000; trial++) {
		char url[16384], *end = stpcpy(url, PICK(&random, ((const char *[]){"http://", "http://localhost/", ""})));
		for (uint64_t left = sonde_random_next(&random) % (trial % 64 ? 12 : 5000); left > 0; left--) {
			end = stpcpy(end, PICK(&random, pieces));
		}
		assert_null(strchr(shown(url, end - url), '?'));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_url_keeps_its_host_port_and_folded_path),
		cmocka_unit_test(data_in_a_path_is_folded),
		cmocka_unit_test(no_user_password_or_query_is_kept),
		cmocka_unit_test(a_cut_shows_no_password),
		cmocka_unit_test(any_jumble_fits_its_buffers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
