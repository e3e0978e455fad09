/* Properties of the file system that contains a file. */
#pragma once

/* Whether processes on other hosts may have the file open. */
bool is_on_network_file_system(const char *path);
