#include "clients/path.h"
#include "unit.h"

static const char *folded(const char *path)
{
	static char text[256];
	sonde_draft draft = {text, text + sizeof(text) - 1};

	sonde_path_fold(&draft, sonde_text_of(path));
	*draft.at = '\0';
	return text;
}

static void a_directory_loses_only_its_data(void **state)
{
	assert_string_equal(folded("/srv/My Shop/limits/203.0.113.42/"), "/srv/{hidden}/limits/{id}");
	assert_string_equal(folded("export/user4711/php8.2"), "export/{id}/php8.2");
}

static void no_piece_of_a_document_stays(void **state)
{
	assert_string_equal(folded("-----BEGIN KEY-----\nMIIEvQ/IBADANBg/"), "{hidden}");
	assert_string_equal(folded("<a href=/secret/"), "{hidden}");
	assert_string_equal(folded("{\"a\":\"b/secret/"), "{hidden}");
	assert_string_equal(folded("/run/redis.sock?auth=a/secret"), "{hidden}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_directory_loses_only_its_data),
		cmocka_unit_test(no_piece_of_a_document_stays),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
