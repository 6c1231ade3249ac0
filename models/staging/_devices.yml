models:
  - name: twyman_device_links
    description: >
      One row per account and device that it has used; none unless devices are the unit. The
      account's rows can reach the device from `since_us`. `first_seen_us` is null for a link that
      only the identities give.
    data_tests:
      - twyman.grain: {arguments: {columns: [account_id, device_id]}}
  - name: twyman_device_spells
    description: >
      One row per account and stretch of time, without overlaps. A row that names only the account
      goes to `device_id` while that is in use, and otherwise to the account's first device, so
      that a device cannot draw in rows by being used more.
    data_tests:
      - twyman.grain: {arguments: {columns: [account_id, device_id, since_us]}}
