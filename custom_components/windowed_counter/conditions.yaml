would_count:
  target:
    entity:
      integration: windowed_counter
      domain: sensor
      device_class: enum
  fields:
    key:
      example: "{{ trigger.entity_id }}"
      selector:
        text:
