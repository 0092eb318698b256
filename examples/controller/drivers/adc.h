// RP1's 12-bit converter.
#pragma once

#include "rp1.h"

// Converts input 0 to 3, or 4 for the die's temperature sensor.
uint32_t adc_millivolts(unsigned input);
