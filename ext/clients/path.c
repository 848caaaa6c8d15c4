#include "path.h"

/* Applications ask whether a text is a file's name when it may be a document or a query instead. */
static void add_name(sonde_draft *draft, sonde_text name)
{
	for (size_t i = 0; i < name.length; i++) {
		if ((unsigned char) name.bytes[i] < ' ' || strchr("<>\"?", name.bytes[i])) {
			sonde_draft_add(draft, sonde_text_of(SONDE_HIDDEN));
			return;
		}
	}
	sonde_fold_segment(draft, name, SONDE_FOLD_IDS);
}

void sonde_path_fold(sonde_draft *draft, sonde_text path)
{
	const char *at = path.bytes, *end = at + path.length;
	bool first = true;

	if (at == end || *at == '/') {
		sonde_draft_add(draft, sonde_text_of(at == end ? "." : "/"));
	}
	while (at < end && draft->at < draft->end) {
		const char *slash = memchr(at, '/', end - at), *stop = slash ? slash : end;
		if (stop > at) {
			sonde_draft_add(draft, (sonde_text){"/", !first});
			add_name(draft, sonde_text_between(at, stop));
			first = false;
		}
		at = stop + (stop < end);
	}
}
