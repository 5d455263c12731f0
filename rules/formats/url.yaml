description: a web address that starts with http:// or https://
pattern: '(?i)https?://(?:[^\s/?#@]+@)?(?:[\pL\pN_][\pL\pM\pN_-]*(?:\.[\pL\pN_][\pL\pM\pN_-]*)*\.?|\[[0-9a-f:.]+\])(?::\d{1,5})?(?:[/?#][^\s\pZ]*)?'
