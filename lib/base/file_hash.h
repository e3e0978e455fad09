/* Hashing a file's contents. */
#pragma once

#include "file.h"

/* Equals hash_bytes(file->data), but releases the pages of a mapped file as it goes. */
uint64_t file_hash_contents(struct file *file);
