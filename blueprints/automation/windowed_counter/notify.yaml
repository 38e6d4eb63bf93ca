blueprint:
  name: Notify when a windowed counter triggers
  description: Sends a notification that names the counter and what it counted.
  domain: automation
  homeassistant:
    min_version: 2026.8.0
  input:
    counters:
      name: Counters
      selector:
        entity:
          multiple: true
          filter:
            integration: windowed_counter
            domain: sensor
            device_class: enum
    notify:
      name: How to notify
      description: >-
        These actions can use the variables `title` and `message`. By default they
        create a notification in Home Assistant.
      default:
        - action: persistent_notification.create
          data:
            title: "{{ title }}"
            # Notifications are Markdown; a code span keeps names and keys as text.
            message: "`{{ message | replace('`', \"'\") | replace('\\n', ' ') }}`"
      selector:
        action:

mode: queued
max: 50

triggers:
  - trigger: windowed_counter.triggered
    target:
      entity_id: !input counters

variables:
  title: "{{ trigger.name }} triggered"
  message: >-
    {{ trigger.live_count }} in {{ trigger.span | round(1) }} s
    {%- for key in trigger.counted_keys -%}
      {{ ': ' if loop.first else ', ' }}{{ state_attr(key, 'friendly_name') or key }}
    {%- endfor %}

actions:
  - sequence: !input notify
