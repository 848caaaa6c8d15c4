/* Which command a method of phpredis sends. PHP thread. */
#ifndef SONDE_REDIS_COMMANDS_H
#define SONDE_REDIS_COMMANDS_H

#include "client.h"

#define SONDE_REDIS_COMMAND_MAX 32

typedef struct {
	char name[SONDE_REDIS_COMMAND_MAX]; /* as the server spells it */
	size_t length; /* 0 if the call sends nothing */
	bool false_is_error; /* for other commands, false also stands for a miss */
} sonde_redis_command;

/* Of the running call. */
void sonde_redis_command_of(sonde_redis_command *command, zend_execute_data *execute_data);

#endif
