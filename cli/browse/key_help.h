/* The list of keys. */
#pragma once

void show_key_help();
