#include "store/request_id.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define BLANKS " \t\r\n"
#define TRACEPARENT_LENGTH 55 /* 00-TRACE-SPAN-01 */
#define UUID_LENGTH 36
#define NUMBER_DIGITS_MAX 19

units_text request_name(const profile_request *request)
{
	buffer process = {0};
	text_add_hex(&process, request->segment->process_id, REQUEST_ID_PROCESS_BYTES);
	units_text name;
	snprintf(name.text, sizeof(name.text), "%s-%" PRIu64, process.data, request->id);
	buffer_free(&process);
	return name;
}

request_id request_id_of(const profile_request *request)
{
	request_id id = {.number = request->id};
	memcpy(id.process, request->segment->process_id, sizeof(id.process));
	return id;
}

/* Fills the bytes from their end, and passes over dashes. False if there are too many digits, or only zeros. */
static bool parse_hex(const char *text, size_t length, uint8_t *bytes, size_t size)
{
	size_t count = 0;
	unsigned any = 0;
	while (length--) {
		int digit = tolower((unsigned char) text[length]);
		if (digit == '-') {
			continue;
		}
		if (count == 2 * size) {
			return false;
		}
		unsigned value = (unsigned) (isdigit(digit) ? digit - '0' : digit - 'a' + 10);
		bytes[size - 1 - count / 2] |= (uint8_t) (value << 4 * (count % 2));
		any |= value;
		count++;
	}
	return any;
}

bool request_id_parse(const char *text, request_id *id)
{
	*id = (request_id){0};
	text += strspn(text, BLANKS);
	size_t length = strspn(text, HEX_DIGITS "-"), first = strspn(text, HEX_DIGITS);
	if (text[length + strspn(text + length, BLANKS)]) {
		return false;
	}
	if (length == TRACEPARENT_LENGTH && first == 2) {
		return parse_hex(text + first + 1, 2 * sizeof(id->trace_id), id->trace_id, sizeof(id->trace_id));
	}
	if (length == first || length == UUID_LENGTH) {
		return parse_hex(text, length, id->trace_id, sizeof(id->trace_id));
	}
	size_t digits = strspn(text + first + 1, "0123456789");
	if (first != 2 * sizeof(id->process) || first + 1 + digits != length || digits > NUMBER_DIGITS_MAX) {
		return false;
	}
	parse_hex(text, first, id->process, sizeof(id->process));
	id->number = strtoull(text + first + 1, NULL, 10);
	return id->number;
}

bool request_id_matches(const request_id *id, const profile_request *request)
{
	return id->number
		? request->id == id->number && memcmp(request->segment->process_id, id->process, sizeof(id->process)) == 0
		: request->span.has_trace && memcmp(request->span.trace_id, id->trace_id, sizeof(id->trace_id)) == 0;
}
