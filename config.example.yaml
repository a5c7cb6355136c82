# Every setting of livepick. Use a copy with `livepick watch --config FILE`.
#
# A line that is commented out shows the default, or an example where the text names none or
# another. Each top-level key is also a flag (diameter_px is --diameter-px), and a flag wins.
# Paths are relative to this file.


### Input and output

## The folder to watch.
# folder: /data/krios1/session

## Where results go.
# out: /results/session

## Model to start from, written by `train` or `models export`.
# model: last-session.model

## Jobs at a time, one core each [default: the machine's cores, at most 4].
# workers: 2

## Seconds that one file may take.
# job_timeout: 900

## Write a picture of each micrograph with its picks under OUT/overlays.
# overlays: false

## Write picks in this format too, beside each STAR file. Any of box, topaz.
# also_write: [box]

## Ignore the files that are in the folder when OUT is first used.
# new_only: false

## Also take files that match this pattern, such as '*.png', though they would be skipped.
# include: ['*.png']

## Skip files that match this pattern, such as 'screening/*'.
# exclude: ['screening/*']

## Fit nuclei in files that match this pattern, and pick particles in the rest.
# nuclei_patterns: ['confocal/*']


### Picking

## Particle diameter in Å; needs a pixel size, from the files or --pixel-size.
diameter: 180

## Particle diameter in pixels of the micrograph.
# diameter_px: 170

## Picker to train [default: that of the model, else harmonic]. One of harmonic, cascade.
# method: harmonic

## Lowest score that counts as a pick [default: chosen by the model].
# threshold: 0.5

## Share of picks to drop for correlating worst with the average particle (the paper: 0.15).
# drop_unlike: 0

# cascade:
##   Pixels across a particle before preprocessing, which halves them.
#   pixels_per_particle: 40
##   Cut-off of the high-pass filter, in cycles per pixel of that image.
#   high_pass: 0.01
##   Wavelet levels to denoise, counting the finest, which is dropped.
#   wavelet_levels: 4
##   Sigma of the low-pass filter after denoising, in pixels of the halved image.
#   blur: 0.7
##   Share of pixels clipped at each end.
#   outlier_share: 0.025
##   Grey levels of equal population.
#   grey_levels: 8
##   Distance between the points examined, in diameters.
#   grid_step: 0.1
##   Width of the disc that the features describe, in diameters.
#   mask_diameter: 1.3
##   Rings in that disc.
#   rings: 16
##   Sectors in that disc.
#   sectors: 16
##   Rounds of bisection that cut a feature into bins: 3 give 8.
#   bisections: 3
##   Classifiers in each stage.
#   ensemble_size: 10
##   Cost of a false pick, where a missed particle costs 1.
#   false_pick_cost: 10
##   Drop whatever lacks the votes below, as the paper does; otherwise it only scores low.
#   veto: false
##   Votes for "particle" that pass stage 1.
#   particle_votes: 1
##   The same while there are no errors to learn from, and so no later stages.
#   lone_stage_votes: 9
##   Votes for "error" that reject in stages 2 and 3.
#   error_votes: 1
##   Least distance between picks, in diameters.
#   min_distance: 0.6


### Micrographs and movies

## Å per stored pixel of the input [default: from EPU XML, .mdoc or the header].
# pixel_size: 1.06

## Acceleration voltage in kV [default: from EPU XML, .mdoc or the header].
# voltage: 300

## Total dose of a movie in e/Å² [default: from EPU XML, .mdoc or the header].
# dose: 50

## Gain reference for movies (MRC, TIFF, .gain or .dm4), in any orientation.
# gain: gain.mrc

## Detector defects: rows of `x y w h`, or an image with 1 for bad pixels.
# defects: defects.txt

## Bin the sum of a movie by this factor.
# bin: 1

## EER frames per fraction [default: as many as make 40 fractions].
# eer_group: 30

## Render EER movies on the sensor's grid (1) or on one twice as fine (2).
# eer_upsampling: 1

## How to read 8-bit MRC files; auto goes by IMOD's flag, else by the pixel values. One of auto,
## signed, unsigned.
# mrc_bytes: auto


### Hand-over and rejection

## Spherical aberration in mm, for the optics table.
# cs: 2.7

## Amplitude contrast, for the optics table.
# amplitude_contrast: 0.1

## Reject a movie whose total drift exceeds this many pixels of the sum.
# max_drift_px: 40

## Reject a micrograph with fewer picks.
# min_picks: 10

## Reject a micrograph with a larger share of carbon and ice.
# max_junk_share: 0.4

## Reject a micrograph with a lower mean pixel value.
# min_intensity: 10

## Reject a micrograph with a higher mean pixel value.
# max_intensity: 200


### Nuclei

## Typical nucleus diameter in µm.
# diameter_um: 10

## Voxel size in µm as Z Y X [default: from the file].
# voxel_size: [1.0, 0.25, 0.25]

## Whether the stain fills nuclei or outlines them. One of auto, filled, rim.
# stain: auto

## Name or zero-based index of the channel that outlines the nuclei.
# channel: DAPI

## Axis order of TIFF stacks that state none or a wrong one, slowest first, e.g. ZCYX.
# stack_axes: ZCYX

## Share of its brightness at which a filled nucleus ends [default: judged from the blur].
# edge_level: 0.5

## Shape fitted to a nucleus in each slice. One of ellipse, circle.
# outline_shape: ellipse

## Loss of the outline fit: ε-insensitive, or least squares for comparison. One of robust,
## squared.
# outline_loss: robust

## How strongly a nucleus's outlines in neighbouring slices are tied together.
# outline_smoothing: 0.05


### Daemon

## Use the system's file events besides rescans.
# file_events: true

## Seconds between looks for new files.
# rescan_interval: 3

## Seconds without change after which a doubtful file counts as finished.
# quiet_time: 75

## Seconds without teaching before earlier files are redone with the latest model.
# repick_pause: 20

## Address of the two ZeroMQ sockets; 0.0.0.0 admits invited clients from other machines.
# bind: 127.0.0.1

## Address of the metrics and health endpoints.
# metrics_bind: 127.0.0.1

## Port of the events socket [default: 5561, or a free one].
# events_port: 5561

## Port of the control socket [default: 5562, or a free one].
# control_port: 5562

## Port of the metrics and health endpoints [default: 9561, or a free one].
# metrics_port: 9561

## Port of the web console, always on loopback [default: 8561, or a free one].
# console_port: 8561

## Form of the log lines on standard error. One of text, json.
# log_format: text


### Cluster

## Send jobs to Dask: a scheduler's tls:// address, or `slurm` [default: local workers].
# cluster: tls://head-node:8786

## Certificate of the scheduler's authority, as PEM [default: from Dask's configuration].
# cluster_ca: ca.pem

## Our certificate for the scheduler, as PEM [default: from Dask's configuration].
# cluster_cert: client.pem

## Its private key [default: from Dask's configuration, or within the certificate's file].
# cluster_key: client.key

## Allow tcp:// to another machine. Anyone on that network can then run code as you.
# cluster_insecure: false

# slurm:
##   Partition to submit to.
#   queue: cpu
##   Account to charge.
#   account: cryoem
##   Cores of one Slurm job; `workers` is the number over all jobs.
#   cores: 1
##   Memory per core, in GiB.
#   memory_gb: 8
##   Time limit of one Slurm job. One that ends is replaced.
#   hours: 12
##   Network interface, such as ib0, on which this machine and the nodes meet.
#   interface: ib0
##   Further options for sbatch, such as '--qos=live'.
#   directives: ['--qos=live']
##   Shell lines that run before the worker, such as 'module load python'.
#   prologue: ['module load python']
