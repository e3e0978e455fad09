#include "file_system.h"

#include "base.h"
#include <linux/magic.h>
#include <sys/vfs.h>

bool is_on_network_file_system(const char *path)
{
    static const uint32_t network_types[] = {
        NFS_SUPER_MAGIC, SMB_SUPER_MAGIC,   AFS_SUPER_MAGIC,
        V9FS_MAGIC,      OCFS2_SUPER_MAGIC, 0xff534d42, /* CIFS */
        0xfe534d42,                                     /* SMB2 */
        0x00c36400,                                     /* Ceph */
        0x0bd00bd0,                                     /* Lustre */
        0x47504653,                                     /* GPFS */
        0x19830326,                                     /* BeeGFS */
        0xaad7aaea,                                     /* PanFS */
        0x01161970,                                     /* GFS2 */
        0x65735546, /* FUSE, which includes sshfs and virtiofs */
    };
    struct statfs status;
    if (statfs(path, &status) != 0)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(network_types); i++)
        if ((uint32_t)status.f_type == network_types[i])
            return true;
    return false;
}
