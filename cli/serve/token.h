/* The secret that every request must show. */
#ifndef SONDE_SERVE_TOKEN_H
#define SONDE_SERVE_TOKEN_H

#include <stdbool.h>

/* The caller frees these. Random, in hexadecimal. */
char *token_new(void);
/* Makes the file if there is none. Returns NULL, having said why, if it cannot be used. */
char *token_load(const char *path);
/* Its time depends only on the token's length. `shown` may be NULL. */
bool token_matches(const char *token, const char *shown);

#endif
