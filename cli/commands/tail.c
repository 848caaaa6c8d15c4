#include "commands/tail.h"

#include "output/contrast_json.h"
#include "output/terminal/print_contrast.h"
#include "util/message.h"

int tail_main(query *what, size_t rows, bool json)
{
	aggregate *data = query_read(what, &(aggregate_shape){.keeps = KEEP_OVERVIEW | KEEP_NAMES});
	if (!data) {
		return STATUS_FAILURE;
	}
	analysis a = analysis_new(data, TYPE_WALL);
	explanation found = explanation_of_tails(&a, rows, &what->files, &what->filter);
	if (json) {
		write_json(tails_json(&a, &found), stdout, JSON_INDENT(2));
		putchar('\n');
	} else {
		screen out = screen_open();
		print_tails(&out, &a, &found);
		screen_flush(&out);
	}
	explanation_free(&found);
	analysis_free(&a);
	return STATUS_OK;
}
