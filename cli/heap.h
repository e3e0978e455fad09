/* Setting up malloc for a process that fills many tables once and ends. */
#pragma once

void heap_prepare();
