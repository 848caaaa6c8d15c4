#include "doctor/remark.h"

#include <stdarg.h>

#include "util/text.h"

static size_t problems;

static __attribute__((format(printf, 2, 0))) void print_line(const char *lead, const char *format, va_list arguments)
{
	buffer text = {0};
	buffer_vprintf(&text, format, arguments);
	fputs(lead, stdout);
	text_print(stdout, text.data);
	putchar('\n');
	buffer_free(&text);
}

void remark_heading(const char *format, ...)
{
	static bool any;
	va_list arguments;
	va_start(arguments, format);
	print_line(any ? "\n" : "", format, arguments);
	va_end(arguments);
	any = true;
}

void remark(remark_kind kind, const char *format, ...)
{
	static const char *const leads[] = {"  ok       ", "  note     ", "  PROBLEM  "};
	va_list arguments;
	va_start(arguments, format);
	print_line(leads[kind], format, arguments);
	va_end(arguments);
	problems += kind == REMARK_PROBLEM;
}

void remark_remedy(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_line("           -> ", format, arguments);
	va_end(arguments);
}

size_t remark_problems(void)
{
	return problems;
}

const char *remark_quote(const char *text)
{
	static buffer word;
	buffer_truncate(&word, 0);
	text_add_shell_word(&word, text);
	return buffer_text(&word);
}
