"""A small simulated autopilot. Like a real one, it sends nothing but heartbeats until it is asked."""

import math
import struct
import time

from pymavlink.dialects.v20 import ardupilotmega as mavlink

LAT, LON, HEIGHT_M = -35.3632, 149.1652, 48.5


def heartbeat(kind=mavlink.MAV_TYPE_QUADROTOR, autopilot=mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA):
    return mavlink.MAVLink_heartbeat_message(kind, autopilot, 0, 0, mavlink.MAV_STATE_ACTIVE, 3)


def position(lat=LAT, lon=LON, height_m=HEIGHT_M, heading=65535):
    return mavlink.MAVLink_global_position_int_message(
        0, round(lat * 1e7), round(lon * 1e7), 600_000, round(height_m * 1000), 0, 0, 0, heading
    )


def gps(fix_type=3):
    return mavlink.MAVLink_gps_raw_int_message(0, fix_type, 0, 0, 0, 90, 65535, 0, 0, 12)


def attitude(yaw=0.0, pitch=0.0, roll=0.0):
    return mavlink.MAVLink_attitude_message(0, *map(math.radians, (roll, pitch, yaw)), 0, 0, 0)


def gimbal(yaw, pitch, roll=0.0, flags=mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME):
    halves = [math.radians(angle) / 2 for angle in (yaw, pitch, roll)]
    (cy, cp, cr), (sy, sp, sr) = map(math.cos, halves), map(math.sin, halves)
    q = [
        cr * cp * cy + sr * sp * sy,
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
    ]
    return mavlink.MAVLink_gimbal_device_attitude_status_message(0, 0, 0, flags, q, 0, 0, 0, 0)


def lens(hfov_deg):
    return mavlink.MAVLink_camera_fov_status_message(0, 0, 0, 0, 0, 0, 0, [1, 0, 0, 0], hfov_deg, math.nan)


def packed(message, system=1, component=1, version_1=False):
    return message.pack(mavlink.MAVLink(None, system, component), force_mavlink1=version_1)


def write_tlog(path, records, started_at=1_700_000_000):
    """Records are a time and a message, or packed bytes."""
    path.write_bytes(
        b"".join(
            struct.pack(">Q", round((started_at + time_s) * 1e6)) + (each if isinstance(each, bytes) else packed(each))
            for time_s, each in records
        )
    )
    return path


class Autopilot:
    """With `old`, it speaks MAVLink 1 and knows only REQUEST_DATA_STREAM, as a 3DR Solo does."""

    def __init__(self, system=7, old=False):
        self.system, self.old = system, old
        self.fix_type = 3
        self.heard = []
        self._asked = set()

    def fly(self, read, write, stop):
        codec = mavlink.MAVLink(None)
        while not stop.is_set():
            for message in codec.parse_buffer(read()) or []:
                self._obey(message)
            streams = {
                "GPS_RAW_INT": gps(self.fix_type),
                "GLOBAL_POSITION_INT": position(),
                "ATTITUDE": attitude(yaw=-30, pitch=5),
                "GIMBAL_DEVICE_ATTITUDE_STATUS": gimbal(10, -60),
                "CAMERA_FOV_STATUS": lens(70),
            }
            messages = [heartbeat(), *(each for name, each in streams.items() if name in self._asked)]
            ground_station = heartbeat(mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID)
            strangers = packed(ground_station, 255, 190) + packed(position(10, 10), 99) + b"noise"
            write(strangers + b"".join(packed(each, self.system, version_1=self.old) for each in messages))
            time.sleep(0.03)

    def _obey(self, message):
        self.heard.append(message)
        if self.old and message.get_msgbuf()[0] != mavlink.PROTOCOL_MARKER_V1:
            return
        if message.get_type() == "REQUEST_DATA_STREAM":
            groups = {2: "GPS_RAW_INT", 6: "GLOBAL_POSITION_INT", 10: "ATTITUDE"}
            self._asked.add(groups.get(message.req_stream_id))
        elif message.get_type() == "COMMAND_LONG" and not self.old and message.target_system == self.system:
            self._asked.add(mavlink.mavlink_map[int(message.param1)].msgname)
