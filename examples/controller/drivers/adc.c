#include "adc.h"

#include "console.h"
#include "timer.h"

#define ADC (RP1 + 0xc8000)

enum { CONTROL = 0, RESULT = 4 };
enum { ENABLE = BIT(0), SENSOR_ON = BIT(1), CONVERT = BIT(2), READY = BIT(8), INPUT_SHIFT = 12 };
enum { REFERENCE_MV = 3300, FULL_SCALE = 4095, CONVERSION_US = 2 };

uint32_t adc_millivolts(unsigned input)
{
	rp1_clock_start(RP1_CLOCK_ADC);
	write32(ADC + CONTROL, ENABLE | SENSOR_ON | input << INPUT_SHIFT);
	write32(ADC + RP1_SET + CONTROL, CONVERT);
	if (!await_bits(ADC + CONTROL, READY, READY, CONVERSION_US))
		fatal("adc: the conversion did not finish");
	return (read32(ADC + RESULT) * REFERENCE_MV + FULL_SCALE / 2) / FULL_SCALE;
}
