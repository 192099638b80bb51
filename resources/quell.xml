<?xml version="1.0" encoding="UTF-8"?>
<!-- The types that Quell opens and the shared MIME database lacks. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-quell-project">
    <comment>Quell project</comment>
    <icon name="quell"/>
    <glob pattern="*.quell"/>
  </mime-type>
  <mime-type type="application/x-nexus">
    <comment>NeXus data</comment>
    <sub-class-of type="application/x-hdf"/>
    <glob pattern="*.nxs"/>
  </mime-type>
  <mime-type type="image/x-nifti">
    <comment>NIfTI image</comment>
    <glob pattern="*.nii"/>
  </mime-type>
  <mime-type type="image/x-compressed-nifti">
    <comment>NIfTI image (gzip-compressed)</comment>
    <sub-class-of type="application/gzip"/>
    <glob pattern="*.nii.gz"/>
  </mime-type>
  <mime-type type="image/x-mrc">
    <comment>MRC image</comment>
    <glob pattern="*.mrc"/>
    <glob pattern="*.mrcs"/>
    <glob pattern="*.ccp4"/>
    <!-- Other programs use .map, .rec and .st too, so those go by content. -->
    <magic><match type="string" offset="208" value="MAP "/></magic>
  </mime-type>
  <mime-type type="application/x-npy">
    <comment>NumPy array</comment>
    <glob pattern="*.npy"/>
  </mime-type>
</mime-info>
