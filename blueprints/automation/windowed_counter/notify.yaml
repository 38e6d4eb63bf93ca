blueprint:
  name: Notify when a windowed counter triggers
  description: >-
    Sends a notification that names the counter and what it counted. It can also tell you
    when something no longer happens too often or too rarely. "Run actions" sends a test.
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
    all_clear:
      name: Send an all-clear
      description: >-
        Also notify when something no longer happens too often or too rarely. Resetting,
        editing or turning off a counter sends no all-clear.
      default: false
      selector:
        boolean:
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
            message: "`{{ message.split() | join(' ') | replace('`', \"'\") }}`"
      selector:
        action:

# A queue keeps each all-clear behind its alert. Runs beyond the maximum are dropped, so
# it has room for as many keys as a counter can hold.
mode: queued
max: 10000

triggers:
  - trigger: windowed_counter.triggered
    target:
      entity_id: !input counters
  - trigger: windowed_counter.cleared
    enabled: !input all_clear
    target:
      entity_id: !input counters

conditions:
  - condition: template
    value_template: "{{ trigger.cause is not defined or trigger.cause in ['count', 'time'] }}"

# "Run actions" in the editor gives a trigger with none of a counter's data.
variables:
  title: >-
    {% if trigger.rule is not defined %} Windowed counter test
    {% elif trigger.type == 'cleared' %} {{ trigger.name }}: all clear
    {% elif trigger.rule == 'too_often' %} {{ trigger.name }}: too often
    {% elif trigger.rule == 'too_rarely' %} {{ trigger.name }}: too rarely
    {% else %} {{ trigger.name }} triggered
    {% endif %}
  message: >-
    {%- macro spoken(seconds) -%}
      {%- set step = 1 if seconds < 120 else 60 if seconds < 86400 else 3600 -%}
      {%- set time = namespace(left=(seconds / step) | round | int * step, words=[]) -%}
      {%- for unit, size in [('day', 86400), ('hour', 3600), ('minute', 60), ('second', 1)] -%}
        {%- set number = time.left // size -%}
        {%- set time.left = time.left % size -%}
        {%- if number -%}
          {%- set time.words = time.words + [number, unit ~ ('s' if number > 1 else '')] -%}
        {%- endif -%}
      {%- endfor -%}
      {{ time.words | join(' ') if seconds >= 1 else 'less than a second' }}
    {%- endmacro -%}

    {%- if trigger.rule is not defined -%}
      This is a test. No counter has triggered.
    {%- else -%}
      {%- if trigger.type == 'cleared' -%}
        Back to normal after {{ spoken(trigger.duration) }}
      {%- elif trigger.rule == 'too_rarely' and trigger.live_count == 0 -%}
        Nothing for {{ spoken(trigger.window) }}
      {%- elif trigger.rule == 'too_rarely' -%}
        Only {{ trigger.live_count }} of {{ trigger.count_limit }} in {{ spoken(trigger.window) }}
      {%- elif trigger.rule == 'at_most' -%}
        {%- set periods = {'day': 'today', 'week': 'this week', 'month': 'this month'} -%}
        Number {{ trigger.live_count }} of at most {{ trigger.count_limit }}
        {{- ' ' ~ (periods.get(trigger.window_mode) or 'in ' ~ spoken(trigger.window)) }}
      {%- elif trigger.live_count == 1 -%}
        Once
      {%- else -%}
        {{ trigger.live_count }} times in {{ spoken(trigger.span) }}
      {%- endif -%}

      {#- A trigger with no entity and no ID has its index for a key, which names nothing.
          It is shown only where it tells separate counts apart. -#}
      {%- set index = '[1-9]?[0-9]$' -%}
      {%- if trigger.key is defined -%}
        {%- set keys = [trigger.key] | select -%}
      {%- elif trigger.type == 'cleared' or trigger.rule == 'too_rarely' -%}
        {%- set keys = [] -%}
      {%- else -%}
        {%- set keys = trigger.counted_keys | reject('match', index) -%}
      {%- endif -%}
      {%- for key in keys -%}
        {{ ': ' if loop.first else ', ' }}
        {{- 'key ' ~ key if key is match(index) else state_attr(key, 'friendly_name') or key }}
      {%- endfor -%}
    {%- endif -%}

actions:
  - sequence: !input notify
