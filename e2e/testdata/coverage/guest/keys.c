/* Takes a different path for each key. */
#include "board.h"

void program(void)
{
	print("ready\n"); /* boot */
	char key = read_key();
	if (key == 'a')
		print("first\n"); /* key a */
	if (key == 'b')
		print("second\n"); /* key b */
}
