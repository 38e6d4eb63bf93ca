# The demo home. Its sensors act out an eventful minute, over and over.
configuration:
  homeassistant:
    name: Demo home
    country: GB
    time_zone: UTC
    auth_providers:
      - type: trusted_networks
        trusted_networks: [127.0.0.1]
        allow_bypass_login: true
      - type: homeassistant
  template:
    - triggers:
        - trigger: time_pattern
          seconds: /5
      sensor:
        - name: Bathroom humidity
          unique_id: humidity
          device_class: humidity
          state_class: measurement
          unit_of_measurement: "%"
          state: "{{ (56 + 7 * sin(now().second / 60 * tau)) | round(1) }}"
      binary_sensor:
        - name: Pump
          unique_id: pump
          device_class: running
          state: "{{ now().second % 20 < 10 }}"
        - name: Hall motion
          unique_id: hall
          device_class: motion
          state: "{{ 10 <= now().second < 20 }}"
        - name: Kitchen motion
          unique_id: kitchen
          device_class: motion
          state: "{{ 35 <= now().second < 45 }}"
        - name: Garage motion
          unique_id: garage
          device_class: motion
          state: "{{ now().minute % 3 == 0 and now().second < 10 }}"
        - name: Front door
          unique_id: door
          device_class: door
          state: "{{ 5 <= now().second < 10 }}"
  input_button:
    doorbell:
      name: Doorbell
      icon: mdi:bell
  automation:
    - id: notify
      alias: Notify when a counter triggers
      use_blueprint:
        path: windowed_counter/notify.yaml
        input:
          counters:
            - sensor.damp_bathroom
            - sensor.pump_short_cycling
            - sensor.someone_is_inside
            - sensor.doorbell_hammered
            - sensor.gone_quiet
            - sensor.flaky_devices
            - sensor.stopped_devices
          all_clear: true
          notify:
            - action: persistent_notification.create
              data:
                # Each counter's latest notice replaces the one before.
                notification_id: "{{ trigger.entity_id | default('test') }}"
                title: "{{ title }}"
                message: "{{ message }}"

# Each counter's rule and kind, then its answers to the forms.
counters:
  - - too_often
    - state
    - { name: Pump short cycling, target: { entity_id: [binary_sensor.pump] } }
    - to: ["on"]
    - { count_limit: 5, window: { hours: 1 } }
  - - too_rarely
    - state
    - name: Gone quiet
      target:
        entity_id:
          - binary_sensor.hall_motion
          - binary_sensor.kitchen_motion
          - binary_sensor.garage_motion
    - to: ["on"]
    - { count_limit: 1, window: { seconds: 90 }, grouping: separate }
  - - at_most
    - state
    - { name: Hall notices, target: { entity_id: [binary_sensor.hall_motion] } }
    - to: ["on"]
    - { count_limit: 3, window: { minutes: 5 } }
  - - tally
    - state
    - { name: Openings today, target: { entity_id: [binary_sensor.front_door] } }
    - to: ["on"]
    - window_mode: day
  - - nth
    - state
    - { name: Doorbell hammered, target: { entity_id: [input_button.doorbell] } }
    - {}
    - { count_limit: 3, window: { seconds: 10 }, cooldown: { seconds: 20 } }
  - - nth
    - threshold
    - name: Damp bathroom
      target: { entity_id: [sensor.bathroom_humidity] }
      above: 55
      count_when: reading
    - { count_limit: 3, window: { minutes: 15 }, cooldown: { seconds: 30 } }
  - - nth
    - state
    - name: Someone is inside
      target: { entity_id: [binary_sensor.hall_motion, binary_sensor.kitchen_motion] }
    - to: ["on"]
    - { count_limit: 2, window: { seconds: 30 }, grouping: distinct }

# The ready-made counters of the devices in demo_devices/, with their answers.
device_counters:
  flaky_devices: { name: Flaky devices }
  quiet_devices: { name: Stopped devices }

dashboard:
  views:
    - title: Windowed counter
      type: sections
      max_columns: 3
      sections:
        - cards:
            - { type: "custom:windowed-counter-card", entity: sensor.stopped_devices }
            - { type: "custom:windowed-counter-card", entity: sensor.flaky_devices }
        - cards:
            - { type: "custom:windowed-counter-card", entity: sensor.pump_short_cycling }
            - { type: "custom:windowed-counter-card", entity: sensor.gone_quiet }
            - { type: "custom:windowed-counter-card", entity: sensor.openings_today }
        - cards:
            - { type: "custom:windowed-counter-card", entity: sensor.doorbell_hammered }
            - { type: "custom:windowed-counter-card", entity: sensor.hall_notices }
            - { type: "custom:windowed-counter-card", entity: sensor.damp_bathroom }
        - cards:
            - { type: "custom:windowed-counter-card", entity: sensor.someone_is_inside }
            - type: entities
              entities:
                - sensor.bathroom_humidity
                - binary_sensor.pump
                - binary_sensor.hall_motion
                - binary_sensor.kitchen_motion
                - binary_sensor.garage_motion
                - binary_sensor.front_door
                - input_button.doorbell
