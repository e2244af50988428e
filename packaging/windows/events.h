#pragma once

#include <windows.h>

/* The name of the service, and of its source in the Application log. */
#define SERVICE_NAME L"GleanerAgent"

/* Admins filter by these numbers, which docs/reference/windows.md lists. Each needs a message in events.mc. */
enum event {
  EVENT_SERVICE_STARTED = 1,
  EVENT_SERVICE_STOPPED = 2,
  EVENT_AGENT_ENDED = 3,
  EVENT_SERVICE_FAILED = 4,
  EVENT_AGENT_NOTICE = 10,
  EVENT_AGENT_WARNING = 11,
  EVENT_AGENT_ERROR = 12,
};

/* The format is that of wprintf. */
void report_event(enum event event, const wchar_t *format, ...);
