#include "rate.h"

struct sonde_rate sonde_rate;
