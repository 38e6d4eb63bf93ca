blueprint:
  name: Single, double and triple click
  description: >-
    Runs one action for each burst of presses. Needs a windowed counter on the button, of
    the type "When it has happened N times", with a limit of 3 and a sliding window of
    about half a second.
  domain: automation
  homeassistant:
    min_version: 2026.8.0
  input:
    counter:
      name: Counter
      selector:
        entity:
          filter:
            integration: windowed_counter
            domain: sensor
            device_class: enum
    single:
      name: Single click
      default: []
      selector:
        action:
    double:
      name: Double click
      default: []
      selector:
        action:
    triple:
      name: Triple click
      default: []
      selector:
        action:

mode: queued
max: 100

# A burst ends by running out or by reaching the limit, never both.
triggers:
  - trigger: windowed_counter.window_expired
    target:
      entity_id: !input counter
  - trigger: windowed_counter.triggered
    target:
      entity_id: !input counter

actions:
  # "Run actions" in the editor has no trigger, and so no clicks.
  - condition: "{{ trigger.total is defined }}"
  - choose:
      - conditions: "{{ trigger.total == 1 }}"
        sequence: !input single
      - conditions: "{{ trigger.total == 2 }}"
        sequence: !input double
    default: !input triple
