/* Sonde's part of phpinfo() and `php --ri sonde`. */
#ifndef SONDE_INFO_H
#define SONDE_INFO_H

void sonde_info_print(void);

#endif
