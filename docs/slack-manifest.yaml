display_information:
  name: Assay
  description: Brings each data anomaly to the people who can fix it
features:
  bot_user:
    display_name: Assay
    always_online: true
  app_home:
    home_tab_enabled: true
    # An owner whose `slack.channel` is a member id gets its digests there.
    messages_tab_enabled: true
    messages_tab_read_only_enabled: true
  slash_commands:
    - command: /assay
      description: See, find and check your anomalies
      usage_hint: status | find TEXT | run RULESET | help
      should_escape: false
      # url: https://assay.example.org/slack/events
oauth_config:
  scopes:
    bot: [chat:write, commands, files:write, usergroups:read]
settings:
  # For HTTP, make this false, and give the four commented lines your own address.
  socket_mode_enabled: true
  token_rotation_enabled: false
  event_subscriptions:
    bot_events: [app_home_opened]
    # request_url: https://assay.example.org/slack/events
  interactivity:
    is_enabled: true
    # request_url: https://assay.example.org/slack/events
    # message_menu_options_url: https://assay.example.org/slack/events
