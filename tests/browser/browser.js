import { chromium } from "playwright-core";

/** Debian's Chromium, or the browser that $CHROMIUM names. */
export const launchBrowser = () =>
  chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
