#include "stacks.h"
#include "arena.h"
#include "file_name.h"
#include "template.h"

#include <stdio.h>

static sonde_shared **find(sonde_stacks *stacks, uint64_t hash)
{
	sonde_shared **link = &stacks->buckets[(hash >> 32) % SONDE_COUNT(stacks->buckets)];
	while (*link && (*link)->hash != hash) {
		link = &(*link)->next;
	}
	return link;
}

/* A new entry has one reference, and is the caller's to fill. */
static void *acquire(sonde_stacks *stacks, uint64_t hash, uint32_t line, size_t size)
{
	sonde_shared **link = find(stacks, hash);
	if (*link) {
		(*link)->references++;
	} else if ((*link = sonde_arena_allocate(size))) {
		**link = (sonde_shared){.hash = hash, .references = 1, .line = line};
	}
	return *link;
}

/* True if that was the last reference; the caller then frees it. */
static bool release(sonde_stacks *stacks, sonde_shared *shared)
{
	if (--shared->references > 0) {
		return false;
	}
	*find(stacks, shared->hash) = shared->next;
	return true;
}

static sonde_text formatted(const char *buffer, int length)
{
	return (sonde_text){buffer, SONDE_MIN(length, SONDE_STRING_MAX - 1)};
}

sonde_text sonde_class_name(sonde_text name, char *buffer)
{
	/* The engine calls an anonymous class "Parent@anonymous\0/path/File.php:30$serial". */
	const char *zero = memchr(name.bytes, 0, name.length), *end = name.bytes + name.length;
	if (!zero) {
		return name;
	}
	char cleaned[SONDE_STRING_MAX];
	bool cut = name.length >= SONDE_STRING_MAX;
	const char *line = cut ? NULL : memrchr(zero, ':', end - zero);
	line = line ? line : end;
	const char *serial = memchr(line, '$', end - line);
	sonde_text path = {zero + 1, line - zero - 1};
	sonde_text file = sonde_base_name(cut ? sonde_cut_file_name(path, cleaned) : sonde_file_name(path, cleaned));

	return formatted(buffer,
		snprintf(buffer, SONDE_STRING_MAX, "class@%.*s%.*s", (int) file.length, file.bytes,
			(int) ((serial ? serial : end) - line), line));
}

sonde_text sonde_closure_name(sonde_text path, uint32_t line, char *buffer)
{
	sonde_text file = sonde_base_name(path);

	return formatted(
		buffer, snprintf(buffer, SONDE_STRING_MAX, "{closure:%.*s:%u}", (int) file.length, file.bytes, line));
}

static uint64_t hash_of(uint32_t kind, uint32_t line, const sonde_text *parts)
{
	uint64_t hash = sonde_mix(kind, (uint64_t) line << 8);
	for (int i = 0; i < SONDE_PARTS; i++) {
		hash = sonde_hash(hash, parts[i]);
	}
	return hash;
}

static sonde_function *intern(
	sonde_stacks *stacks, uint64_t hash, uint32_t kind, uint32_t line, const sonde_text *parts)
{
	size_t size = offsetof(sonde_function, text);
	for (int i = 0; i < SONDE_PARTS; i++) {
		size += parts[i].length;
	}

	sonde_function *function = acquire(stacks, hash, line, SONDE_MAX(size, sizeof(sonde_function)));
	if (function && function->shared.references == 1) {
		char *text = function->text;
		function->kind = kind;
		for (int i = 0; i < SONDE_PARTS; i++) {
			function->lengths[i] = parts[i].length;
			text = mempcpy(text, parts[i].bytes, parts[i].length);
		}
	}
	return function;
}

/* The hash stands for what the disk will tell, so the files are not read again while the function is known. */
static sonde_function *intern_template(
	sonde_stacks *stacks, uint64_t hash, const sonde_function_message *message, sonde_text *parts)
{
	if (*find(stacks, hash)) {
		return acquire(stacks, hash, message->line, 0);
	}
	char path[SONDE_STRING_MAX];
	sonde_template found = sonde_template_read(parts, message->kind == SONDE_FUNCTION_FILE ? message->last_line : 0);
	parts[SONDE_PART_TEMPLATE_FILE] = sonde_file_name(parts[SONDE_PART_TEMPLATE_FILE], path);
	sonde_function *function = intern(stacks, hash, message->kind, message->line, parts);
	if (function) {
		function->checksum = found.checksum;
	}
	sonde_arena_free(found.memory);
	return function;
}

sonde_function *sonde_function_define(sonde_stacks *stacks, const sonde_function_message *message)
{
	char buffer[SONDE_STRING_MAX], path[SONDE_STRING_MAX], argument[SONDE_STRING_MAX], template[SONDE_STRING_MAX];
	sonde_text parts[SONDE_PARTS];
	const char *text = message->text;

	for (int i = 0; i < SONDE_PARTS; i++) {
		parts[i] = (sonde_text){text, message->lengths[i]};
		text += message->lengths[i];
	}
	parts[SONDE_PART_FILE] = sonde_file_name(parts[SONDE_PART_FILE], path);
	if (message->kind == SONDE_FUNCTION_CLOSURE) {
		parts[SONDE_PART_NAME] = sonde_closure_name(parts[SONDE_PART_FILE], message->line, buffer);
	} else {
		parts[SONDE_PART_CLASS] = sonde_class_name(parts[SONDE_PART_CLASS], buffer);
	}
	/* An event may be named by an anonymous class. */
	if (memmem(
			parts[SONDE_PART_ARGUMENT].bytes, parts[SONDE_PART_ARGUMENT].length, "@anonymous", sizeof("@anonymous"))) {
		parts[SONDE_PART_ARGUMENT] = sonde_class_name(parts[SONDE_PART_ARGUMENT], argument);
	}
	parts[SONDE_PART_TEMPLATE] = sonde_file_name(parts[SONDE_PART_TEMPLATE], template);

	uint64_t hash = hash_of(message->kind, message->line, parts), stamp = sonde_template_stamp(parts);
	return stamp ? intern_template(stacks, sonde_mix(sonde_mix(hash, stamp), message->last_line), message, parts)
				 : intern(stacks, hash, message->kind, message->line, parts);
}

void sonde_function_release(sonde_stacks *stacks, sonde_function *function)
{
	if (function && release(stacks, &function->shared)) {
		sonde_arena_free(function);
	}
}

sonde_text sonde_function_part(const sonde_function *function, int part)
{
	if (part == SONDE_PART_NAME && function->kind == SONDE_FUNCTION_FILE) {
		part = SONDE_PART_FILE;
	}
	const char *text = function->text;
	for (int i = 0; i < part; i++) {
		text += function->lengths[i];
	}
	return (sonde_text){text, function->lengths[part]};
}

sonde_node *sonde_node_push(sonde_stacks *stacks, sonde_node *parent, sonde_function *function, uint32_t line)
{
	if (!function) {
		return NULL;
	}
	uint64_t hash = sonde_mix(sonde_mix(parent ? parent->shared.hash : 1, line), function->shared.hash);
	sonde_node *node = acquire(stacks, hash, line, sizeof(*node));
	if (node && node->shared.references == 1) {
		node->function = function;
		function->shared.references++;
		node->parent = parent;
		if (parent) {
			parent->shared.references++;
		}
	}
	return node;
}

sonde_node *sonde_node_named(sonde_stacks *stacks, sonde_node *parent, sonde_function_kind kind, sonde_text name)
{
	sonde_text parts[SONDE_PARTS];
	for (int i = 0; i < SONDE_PARTS; i++) {
		parts[i] = i == SONDE_PART_NAME ? name : sonde_text_of(NULL);
	}
	sonde_function *function = intern(stacks, hash_of(kind, 0, parts), kind, 0, parts);
	sonde_node *node = sonde_node_push(stacks, parent, function, 0);
	sonde_function_release(stacks, function);
	return node;
}

sonde_node *sonde_node_marker(sonde_stacks *stacks, const char *name)
{
	return sonde_node_named(stacks, NULL, SONDE_FUNCTION_MARKER, sonde_text_of(name));
}

void sonde_node_assign(sonde_stacks *stacks, sonde_node **holder, sonde_node *node)
{
	sonde_node *old = *holder;

	if (node) {
		node->shared.references++;
	}
	*holder = node;
	while (old && release(stacks, &old->shared)) {
		sonde_node *parent = old->parent;
		sonde_function_release(stacks, old->function);
		sonde_arena_free(old);
		old = parent;
	}
}
