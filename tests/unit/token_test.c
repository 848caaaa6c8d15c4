/* Both sides of the guess at what is a token. Given files of names, one a line, it counts those folded instead. */
#include "runtime/endpoint.h"
#include "recording/random.h"
#include "unit.h"

#include <stdio.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define TRIALS 10000

static const struct {
	const char *name, *alphabet;
} shapes[] = {
	{"digits", DIGITS},
	{"hex", DIGITS "abcdef"},
	{"HEX", DIGITS "ABCDEF"},
	{"a-z", LOWER},
	{"A-Z", UPPER},
	{"A-Za-z", UPPER LOWER},
	{"a-z0-9", LOWER DIGITS},
	{"A-Z0-9", UPPER DIGITS},
	{"A-Za-z0-9", UPPER LOWER DIGITS},
	{"base32", UPPER "234567"},
	{"base32, lower", LOWER "234567"},
	{"Crockford", DIGITS "ABCDEFGHJKMNPQRSTVWXYZ"},
	{"base58", "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"},
	{"base64url", UPPER LOWER DIGITS "-_"},
	{"base64, escaped", UPPER LOWER DIGITS "+/"},
};

static void draw(sonde_random *random, const char *alphabet, size_t length, char *token)
{
	for (size_t i = 0; i < length; i++) {
		token[i] = alphabet[sonde_random_next(random) % strlen(alphabet)];
	}
	token[length] = 0;
}

/* The endpoint's part for "/reset/TEXT". Each byte of `escaped` in the text is percent-encoded. */
static const char *folded(const char *text, const char *escaped)
{
	static char url[4096];
	static sonde_endpoint endpoint;
	char *end = stpcpy(url, "/reset/");

	for (; *text; text++) {
		if (strchr(escaped, *text)) {
			end += sprintf(end, "%%%02X", *text);
		} else {
			*end++ = *text;
		}
	}
	*end = 0;
	sonde_endpoint_from_url(&endpoint, "GET", url, "");
	snprintf(url, sizeof(url), "%.*s", (int) endpoint.length, endpoint.bytes);
	return url + strlen("GET /reset/");
}

static bool is_gone(const char *result)
{
	return strcmp(result, "{hash}") == 0 || strcmp(result, "{id}") == 0;
}

static void tokens_of_each_shape_are_folded_whole(void **state)
{
	static const size_t lengths[] = {16, 20, 22, 32, 43};
	sonde_random random = {1};
	int worst = TRIALS;
	char token[64];

	for (size_t shape = 0; shape < SONDE_COUNT(shapes); shape++) {
		printf("%-16s", shapes[shape].name);
		for (size_t i = 0; i < SONDE_COUNT(lengths); i++) {
			int gone = 0;
			for (int trial = 0; trial < TRIALS; trial++) {
				draw(&random, shapes[shape].alphabet, lengths[i], token);
				gone += is_gone(folded(token, "+/"));
			}
			printf(" %zu: %6.2f%%", lengths[i], 100.0 * gone / TRIALS);
			worst = SONDE_MIN(worst, gone);
		}
		printf("\n");
	}
	assert_in_range(worst, TRIALS * 99 / 100, TRIALS);
}

static void padded_base64_is_folded_with_its_slashes(void **state)
{
	static const char *const escapes[] = {"", "=", "+=", "+/="};
	sonde_random random = {2};
	char token[64];

	for (size_t i = 0; i < SONDE_COUNT(escapes); i++) {
		int gone = 0;
		for (int trial = 0; trial < TRIALS; trial++) {
			size_t length = trial % 2 ? 22 : 43;
			draw(&random, UPPER LOWER DIGITS "+/", length, token);
			stpcpy(token + length, trial % 2 ? "==" : "=");
			gone += is_gone(folded(token, escapes[i]));
		}
		printf("base64, padded, with \"%s\" escaped: %.2f%%\n", escapes[i], 100.0 * gone / TRIALS);
		assert_in_range(gone, TRIALS * 99 / 100, TRIALS);
	}
}

static void tokens_beside_words_are_folded(void **state)
{
	static const char *const forms[] = {"sk_live_%s", "%s.json", "how-to-keep-a-secret-in-the-open-%s", "user:%s"};
	sonde_random random = {3};
	int worst = 0;
	char token[32], text[128];

	for (size_t shape = 0; shape < SONDE_COUNT(shapes); shape++) {
		for (size_t i = 0; i < SONDE_COUNT(forms); i++) {
			int kept = 0;
			for (int trial = 0; trial < TRIALS; trial++) {
				draw(&random, shapes[shape].alphabet, 22, token);
				snprintf(text, sizeof(text), forms[i], token);
				kept += strstr(folded(text, "+/"), token) != NULL;
			}
			worst = SONDE_MAX(worst, kept);
		}
	}
	printf("beside words: at worst %d of %d kept\n", worst, TRIALS);
	assert_in_range(worst, 0, TRIALS / 100);
}

static void names_stay(void **state)
{
	static const char *const names[] = {"internationalization", "Donaudampfschifffahrtsgesellschaft",
		"anticonstitutionnellement", "recentchangeslinked", "CamelCaseTitlesStayAsTheyAre", "getUserAccountSettings",
		"XMLHttpRequestUpload", "OAuth2AuthorizationServer", "TERMS_AND_CONDITIONS", "FREQUENTLYASKEDQUESTIONS",
		"how-to-fold-a-fitted-sheet", "top-10-php-8-tips-for-beginners", "List_of_HTTP_status_codes",
		"Special:RecentChangesLinked", "wp-admin-ajax-handler.php", "apple-touch-icon-precomposed.png",
		"Caf%C3%A9_de_Flore_in_Paris", "%D0%97%D0%B0%D0%B3%D0%BB%D0%B0%D0%B2%D0%BD%D0%B0%D1%8F",
		"Annual%20Report%20And%20Accounts", "iphone-15-pro-max-256gb-black", "@handle"};

	for (size_t i = 0; i < SONDE_COUNT(names); i++) {
		assert_string_equal(folded(names[i], ""), names[i]);
	}
}

/* Names of 16 bytes or more, in which "{hash}" appears. */
static int measure(char **paths)
{
	char name[1024];

	for (; *paths; paths++) {
		FILE *file = fopen(*paths, "r");
		int count = 0, lost = 0;
		if (!file) {
			perror(*paths);
			return 1;
		}
		while (fgets(name, sizeof(name), file)) {
			name[strcspn(name, "\n")] = 0;
			count += strlen(name) >= 16;
			if (strlen(name) >= 16 && strstr(folded(name, " ?#;%"), "{hash}")) {
				fprintf(stderr, "%s\n", name);
				lost++;
			}
		}
		printf("%s: %d of %d, %.2f%%\n", *paths, lost, count, 100.0 * lost / SONDE_MAX(count, 1));
		fclose(file);
	}
	return 0;
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tokens_of_each_shape_are_folded_whole),
		cmocka_unit_test(padded_base64_is_folded_with_its_slashes),
		cmocka_unit_test(tokens_beside_words_are_folded),
		cmocka_unit_test(names_stay),
	};
	return argc > 1 ? measure(argv + 1) : cmocka_run_group_tests(tests, NULL, NULL);
}
