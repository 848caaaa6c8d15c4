/* What each URL answers, once its request has been admitted. */
#ifndef SONDE_SERVE_ROUTES_H
#define SONDE_SERVE_ROUTES_H

#include <microhttpd.h>

#include "serve/config.h"
#include "serve/jobs.h"

/* A child's first option. It names one of commands/answers.c. */
#define ROUTES_ANSWER_OPTION "--answer="

/* Replies, or suspends the connection until a child has the answer; it is then called again. */
enum MHD_Result routes_answer(const serve_config *config, struct MHD_Connection *connection, const char *path);
/* The words of the child that gives that answer. Takes over the options. */
word_list routes_words(const serve_config *config, const char *answer, word_list options);

#endif
