#include "call.h"

#include "action.h"

const struct draft *call_settings(struct call *call) {
  if (!call->settings_fields.size) action_describe_settings(&call->settings_fields, call->action, call->settings);
  return &call->settings_fields;
}
