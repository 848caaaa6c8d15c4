#include "serve/token.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ship/backends/credentials.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/text.h"

#define RANDOM_BYTES 24
#define LENGTH_MIN 8
#define LENGTH_MAX 1024

char *token_new(void)
{
	unsigned char bytes[RANDOM_BYTES];
	if (getrandom(bytes, sizeof(bytes), 0) != (ssize_t) sizeof(bytes)) {
		message_die("cannot get random bytes: %s", strerror(errno));
	}
	buffer text = {0};
	text_add_hex(&text, bytes, sizeof(bytes));
	return text.data;
}

static char *create(const char *path)
{
	char *token = token_new();
	int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file >= 0 && dprintf(file, "%s\n", token) > 0 && fsync(file) == 0) {
		message_note("wrote a new token to '%s'", path);
	} else {
		message_error("cannot create '%s' (--token-file): %s", path, strerror(errno));
		free(token);
		token = NULL;
	}
	if (file >= 0) {
		close(file);
		if (!token) {
			unlink(path);
		}
	}
	return token;
}

/* NULL if a header can carry it, and it is not short enough to guess. */
static const char *fault_of(const char *token)
{
	for (const char *at = token; *at; at++) {
		if (*at <= ' ' || *at > '~') {
			return "a token is one word of ASCII characters";
		}
	}
	size_t length = strlen(token);
	return length < LENGTH_MIN ? "a token needs at least 8 characters"
		: length > LENGTH_MAX  ? "a token has at most 1,024 characters"
							   : NULL;
}

/* Whoever chose the token, or can read it, can log in. */
static void warn_of_others(const char *path, const struct stat *status)
{
	if (status->st_uid && status->st_uid != geteuid()) {
		message_warning(
			"'%s' belongs to user %u, who can read the token and change it", path, (unsigned) status->st_uid);
	}
	if (status->st_mode & S_IROTH) {
		message_warning("every user can read the token in '%s'; chmod o-r keeps it from them", path);
	}
	if (status->st_mode & S_IWOTH) {
		message_warning("every user can change the token in '%s'; chmod o-w keeps it from them", path);
	}
}

char *token_load(const char *path)
{
	struct stat status = {0};
	if (stat(path, &status) != 0 && errno == ENOENT) {
		return create(path);
	}
	const char *fault;
	char *token = credentials_read_file(path, &fault);
	fault = token ? fault_of(token) : fault;
	if (fault) {
		message_error(
			"cannot use '%s' (--token-file): %s; name a file that does not exist, and a token is made", path, fault);
		free(token);
		return NULL;
	}
	if (S_ISREG(status.st_mode)) {
		warn_of_others(path, &status);
	}
	return token;
}

bool token_matches(const char *token, const char *shown)
{
	size_t length = strlen(token), shown_length = shown ? strlen(shown) : 0;
	volatile unsigned difference = length != shown_length;
	for (size_t i = 0; i < length; i++) {
		difference |= (unsigned char) token[i] ^ (unsigned char) (i < shown_length ? shown[i] : 0);
	}
	return !difference;
}
