description: an e-mail address
pattern: '[\pL\pM\pN!#$%&''*+/=?^_`{|}~-]+(?:\.[\pL\pM\pN!#$%&''*+/=?^_`{|}~-]+)*@(?:[\pL\pN](?:[\pL\pM\pN-]*[\pL\pM\pN])?\.)+\pL[\pL\pM\pN-]*[\pL\pM\pN]'
