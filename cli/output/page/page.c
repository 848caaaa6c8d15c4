#include "output/page/page.h"

#include <stdarg.h>
#include <string.h>
#include <zlib.h>

#include "util/memory.h"
#include "util/message.h"
#include "util/output.h"
#include "util/text.h"
#include "util/varint.h"

#define EMBED(symbol, path) \
	__asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(viewer_script, "viewer/dist/viewer.js");
EMBED(viewer_styles, "viewer/dist/viewer.css");

/* The policy makes the browser itself refuse any request. */
#define PAGE_TEMPLATE \
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n" \
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'unsafe-inline'; " \
	"style-src 'unsafe-inline'; img-src data:\">\n" \
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n" \
	"<title>Sonde</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>%s</style>\n" \
	"<body>\n<noscript>This Sonde report needs JavaScript. It makes no network request.</noscript>\n" \
	"<script type=\"application/json\" id=\"payload\">{%s\"coarsened\":[%s\"columns\":[%s]}</script>\n" \
	"<script type=\"text/plain\" id=\"columns\">%s</script>\n<script>%s</script>\n</body>\n</html>\n"

void html_json_text(buffer *to, const char *text)
{
	buffer safe = {0};
	text_add_safe(&safe, text);
	text_add_json(to, buffer_text(&safe));
	buffer_free(&safe);
}

void html_json_close(buffer *to, char bracket)
{
	if (to->length > 0 && to->data[to->length - 1] == ',') {
		buffer_truncate(to, to->length - 1);
	}
	buffer_printf(to, "%c,", bracket);
}

void html_page_text(html_page *page, const char *member, const char *text)
{
	buffer_printf(&page->json, "\"%s\":", member);
	html_json_text(&page->json, text);
	buffer_add_byte(&page->json, ',');
}

void html_page_note(html_page *page, const char *format, ...)
{
	char text[2048];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	html_json_text(&page->notes, text);
	buffer_add_byte(&page->notes, ',');
}

void html_page_number(html_page *page, int64_t number)
{
	varint_add(&page->numbers, number > 0 ? (uint64_t) number : 0);
	page->column_length++;
}

void html_page_end_column(html_page *page, const char *table, const char *field)
{
	buffer_printf(
		&page->layout, "%s[\"%s.%s\",%zu]", page->layout.length ? "," : "", table, field, page->column_length);
	page->column_length = 0;
}

static void add_base64(buffer *to, const unsigned char *bytes, size_t length)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < length; at += 3) {
		size_t left = length - at;
		uint32_t group =
			(uint32_t) bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) | (left > 2 ? bytes[at + 2] : 0);
		for (size_t i = 0; i < 4; i++) {
			buffer_add_byte(to, i <= left ? digits[group >> (18 - 6 * i) & 63] : '=');
		}
	}
}

size_t html_page_pack(html_page *page)
{
	uLongf length = compressBound(page->numbers.length);
	Bytef *compressed = memory_alloc(length, 1);
	if (compress(compressed, &length, (const Bytef *) buffer_text(&page->numbers), page->numbers.length) != Z_OK) {
		message_die("out of memory");
	}
	add_base64(&page->packed, compressed, length);
	free(compressed);
	return sizeof(PAGE_TEMPLATE) + strlen(viewer_styles) + page->json.length + page->notes.length +
		page->layout.length + page->packed.length + strlen(viewer_script);
}

bool html_page_write(html_page *page, const char *path)
{
	output file;
	if (!output_open(&file, path)) {
		return false;
	}
	html_json_close(&page->notes, ']');
	fprintf(file.stream, PAGE_TEMPLATE, viewer_styles, buffer_text(&page->json), buffer_text(&page->notes),
		buffer_text(&page->layout), buffer_text(&page->packed), viewer_script);
	return output_commit(&file);
}

void html_page_free(html_page *page)
{
	buffer_free(&page->json);
	buffer_free(&page->notes);
	buffer_free(&page->layout);
	buffer_free(&page->numbers);
	buffer_free(&page->packed);
	*page = (html_page){0};
}
