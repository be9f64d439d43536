/* NetCDF input, in a build without libnetcdf. */
#include "config.h"

#include "input.h"
#include "message.h"

const char *netcdf_library(void)
{
    return NULL;
}

bool netcdf_variables(struct file *file, struct names *variables)
{
    (void)variables;
    return fail("%s is a NetCDF file, and this samesum was built without libnetcdf", file->name);
}

bool netcdf_open(struct input *input)
{
    return netcdf_variables(&input->file, NULL);
}
