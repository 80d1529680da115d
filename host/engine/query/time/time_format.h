#include "time/time_format.h"
