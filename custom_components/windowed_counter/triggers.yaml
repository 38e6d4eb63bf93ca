triggered: &on_a_counter
  target:
    entity:
      integration: windowed_counter
      domain: sensor
      device_class: enum

window_expired: *on_a_counter

cooldown_started: *on_a_counter

cooldown_ended: *on_a_counter

cleared: *on_a_counter
