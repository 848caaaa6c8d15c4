#include "analysis/finding.h"

#define FINDING_ROW(id, code, title) {code, title},
static const struct {
	const char *code, *title;
} kinds[] = {FINDING_KINDS(FINDING_ROW)};

const char *finding_code(finding_kind kind)
{
	return kinds[kind].code;
}

const char *finding_title(finding_kind kind)
{
	return kinds[kind].title;
}
