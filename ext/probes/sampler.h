/* The thread that ticks. It never writes to disk, and sleeps for good while no request runs. */
#ifndef SONDE_SAMPLER_H
#define SONDE_SAMPLER_H

#include "recording/writer.h"

typedef struct {
	sonde_background thread;
	sonde_writer *writer;
} sonde_sampler;

bool sonde_sampler_start(sonde_sampler *sampler, sonde_writer *writer);

#endif
